// Ask objcd which Objective-C method a message reaches. Options have the names that they have in docs/protocol.md.

import type * as results from "./results.js";
import type { Name } from "./results.js";

export * from "./results.js";

export const ErrorCode: {
    /** A malformed request, option or operand. */
    readonly INVALID: 1;
    readonly UNKNOWN_METHOD: 2;
    /** No such world, image, class or method. A message that nothing answers is a Resolution, not this. */
    readonly NOT_FOUND: 3;
    /** A file or pack that cannot be used. */
    readonly INPUT: 4;
    /** What would abort Apple's runtime. */
    readonly FATAL: 5;
    /** The world's state does not allow it. */
    readonly REFUSED: 6;
    /** Not this user's to do. */
    readonly DENIED: 7;
    /** Past a stated limit. */
    readonly LIMIT: 8;
    /** The state folder failed. */
    readonly STORE: 9;
    /** A system call failed, or memory ran out. */
    readonly SYSTEM: 10;
    /** objcd cannot be reached. A write that was under way was applied whole or not at all. */
    readonly CONNECTION: 11;
    /** Made by a newer release. */
    readonly VERSION: 12;
};

/** Its message is objcd's own. */
export class ObjcdError extends Error {
    constructor(code: number, message: string);
    /** One of ErrorCode, or a code that is newer than this package. */
    readonly code: number;
}

/**
 * Connects to `socket`, else $OBJCD_SOCKET, else the user's default socket. If nothing listens, it starts an objcd that
 * exits when idle: but not with `start: false`, for a `socket` that is given, or for the system service.
 */
export function connect(options?: string | { socket?: string; start?: boolean }): Promise<Client>;

/**
 * Calls are sent at once and answered in order. An idle client does not keep the process alive. If objcd has restarted
 * since the last call, the client connects again. Its temporary worlds are then gone.
 */
export interface Client {
    /** By default $OBJCD_WORLD, else "default". Any other is created by its first write. */
    world(name?: string): World;
    /** A world that is never stored. Only this client can use it, and it ends with drop() or with the client. */
    openTemporary(): Promise<World>;
    /** As `objcctl check`: covers an app and each of its extensions, and stores nothing. */
    check(source: Source, options?: InputOptions): Promise<results.Report>;
    /** The same, under the RPC method's own name. */
    checkApp(source: Source, options?: InputOptions): Promise<results.Report>;
    /** Writes a consistent copy of the store to a file. */
    backup(path: Path): Promise<results.Backup>;
    worlds(): Promise<results.WorldInfo[]>;
    status(): Promise<results.DaemonStatus>;
    apiInfo(): Promise<results.ApiInfo>;
    /** Stops the daemon. */
    stop(): Promise<void>;
    /** Any RPC method, such as one newer than this package. */
    call(method: string, ...params: unknown[]): Promise<any>;
    /** Rejects the calls that are still unanswered. */
    close(): void;
}

export type Path = string | URL;
/** A number must be a safe integer. */
export type Address = bigint | number;
/** Binaries, bundles, archives or image packs: by path, as one file's content, or as a pack's. */
export type Source = Path | Path[] | { data: Uint8Array; name: string } | { pack: Uint8Array };

export interface InputOptions {
    arch?: string;
    platform?: string;
    /** "builtin", "none", or the path of an OS: a shared cache, a root folder or a saved system. */
    base?: Path;
    no_deps?: boolean;
    no_weak_imports?: boolean;
    search?: Path[];
    dsym?: Path[];
    link_map?: Path[];
    /** A scan that fails keeps its own code, such as LIMIT. Otherwise it is always INPUT. */
    exact_errors?: boolean;
}

export interface RegisterOptions extends InputOptions {
    /** A saved system's content. Another user's objcd opens no path, so it takes this in place of `base`. */
    system?: Uint8Array;
    keep_going?: boolean;
    /** Reads what the code refers to, which refs(), swizzles() and unused() need. */
    refs?: boolean;
    every_process?: boolean;
    process?: number;
    trace?: string[];
}

/** Takes part of a list, for one too long for a single reply. */
export interface Paging {
    offset?: number;
    limit?: number;
}

export interface Target {
    arch?: string;
    platform?: string;
}

/** One simulated process. A write is stored before it resolves. */
export interface World {
    readonly name: string;

    /** One atomic batch. Await it before asking: for another user's objcd, the files are first scanned here. */
    register(source: Source, options?: RegisterOptions): Promise<results.Registration>;
    /** Removes an image as if it had never been read; with `cascade`, also the images that need it. */
    unregister(image: Name, options?: { cascade?: boolean }): Promise<results.Removal>;
    /** Deletes the world. */
    drop(): Promise<results.Write>;
    /** Lets other users read the world, as USER/NAME, or with false stops them. */
    share(shared?: boolean): Promise<results.Sharing>;

    /** Which method "-[Cart total]" reaches. With `all`, also what it shadows and why it won. */
    resolve(query: Name, options?: { all?: boolean }): Promise<results.Resolution>;
    /** The answers are in the order of the queries, and all from one generation. One call takes about 260,000. */
    resolveMany(queries: readonly Name[], options?: { all?: boolean }): Promise<results.Resolution[]>;

    /** In read order. */
    images(options?: Paging): Promise<results.Image[]>;
    /** The class that holds the name, then each of its duplicates. */
    class(className: Name, options?: Paging): Promise<results.Class[]>;
    /** Each +load and static initializer, in call order. */
    loads(options?: Paging): Promise<results.Load[]>;
    /** The runtime's three tables. */
    tables(options?: { summary?: boolean } & Paging): Promise<results.TableRow[]>;
    dump<Table extends keyof results.Dumps>(table: Table, options?: Paging): Promise<results.Dumps[Table][]>;
    /** What is wrong with this one process. Client.check() covers an app's extensions and fatal loads too. */
    check(options?: Paging): Promise<results.Finding[]>;
    /** Explains an "unrecognized selector" line. `other` has more images to look in, such as static libraries. */
    why(line: Name, options?: { other?: World } & Paging): Promise<results.Cause[]>;
    /** Explains each crash in the content of a report or a log. `crashes` picks some, by their numbers from 1. */
    whyReport(
        report: string | Uint8Array,
        options?: { other?: World; crashes?: number[] } & Paging,
    ): Promise<results.Cause[]>;
    /** How the behaviour of `other`, a newer build, differs. */
    diff(other: World, options?: Paging): Promise<results.Difference[]>;
    /** The functions that addresses lie in. They are unslid, unless `load_address` is given. `other` has dSYMs. */
    addr(
        image: Name,
        addresses: readonly Address[],
        options?: { load_address?: Address; other?: World },
    ): Promise<results.Location[]>;
    /** Who implements a selector or glob. */
    impls(pattern: Name, options?: Paging): Promise<results.Implementor[]>;
    /** The classes, protocols, selectors, properties and ivars whose names hold all the words, the best first. */
    find(words: readonly Name[], options?: { kind?: string[] } & Paging): Promise<results.Match[]>;
    /** The functions that refer to a selector, a class or a symbol. */
    refs(options: ({ selector: Name } | { class: Name } | { symbol: Name }) & Paging): Promise<results.Reference[]>;
    /** The functions that appear to swizzle methods. */
    swizzles(options?: Paging): Promise<results.Swizzle[]>;
    /** The classes and methods that nothing appears to use, the largest first. */
    unused(options?: Paging): Promise<results.Unused[]>;
    /** A class and its categories, or a protocol, as Objective-C. `protocol` decides if both have the name. */
    header(className: Name, options?: { protocol?: boolean } & Paging): Promise<results.HeaderPart[]>;
    /** All that one image or every image defines: as one header, or with `files` as a file for each part. */
    headers(options?: { image?: Name; files?: boolean } & Paging): Promise<results.HeaderPart[]>;
    /** Each class before its subclasses; with `class`, only that one's ancestors and descendants. */
    tree(options?: { class?: Name } & Paging): Promise<results.Branch[]>;
    decodeIsa(word: Address, options?: Target & { image?: Name; load_address?: Address }): Promise<results.Isa>;
    decodeTagged(
        word: Address,
        options?: Target & { obfuscator?: Address; permutation?: number[] },
    ): Promise<results.TaggedPointer>;

    /** realizeClass: attaches the categories that wait for it. */
    realize(className: Name): Promise<results.Write>;
    /** objc_getFutureClass */
    futureClass(className: Name): Promise<results.Write>;
    /** objc_allocateClassPair. With no superclass it makes a root class. */
    allocateClass(className: Name, options?: { superclass?: Name }): Promise<results.Write>;
    /** objc_registerClassPair */
    registerClass(className: Name): Promise<results.Write>;
    /** objc_disposeClassPair */
    disposeClass(className: Name): Promise<results.Write>;
    /** class_addIvar: the ivar is aligned to 1 << alignment, by default as a compiler would. */
    addIvar(
        className: Name,
        name: Name,
        size: number,
        options?: { alignment?: number; types?: Name },
    ): Promise<results.AddedIvar>;
    /** class_addProtocol */
    addProtocol(className: Name, protocol: Name): Promise<results.Write>;
    /** class_addMethod, of "-[Class selector]". An implementation is any 64-bit value: objcd never calls it. */
    addMethod(method: Name, implementation: Address, options?: { types?: Name }): Promise<results.Write>;
    /** class_replaceMethod */
    replaceMethod(method: Name, implementation: Address, options?: { types?: Name }): Promise<results.Replacement>;
    /** method_exchangeImplementations, of the methods that the two messages reach. */
    exchangeMethods(first: Name, second: Name): Promise<results.Exchange>;

    /** The world's events, on a connection of their own. A temporary world has none. */
    subscribe(): Promise<Subscription>;
}

/**
 * A map and a load event for each image that is there, then every event, with no gap and no repeat. It ends with
 * close(), on leaving the loop, or after the event "dropped", which a reader gets that falls too far behind. If objcd
 * ends it throws. It keeps the process alive until it ends.
 */
export interface Subscription extends AsyncIterable<results.Event> {
    close(): void;
}
