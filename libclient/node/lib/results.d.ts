// What objcd answers. The fields are those of docs/protocol.md, under the same names.

/** A name from a binary. One that is not UTF-8 is a Buffer, which prints as text and can be passed back as it is. */
export type Name = string | Uint8Array;
export type Status = "found" | "provisional" | "not_found" | "unknown";
export type Side = "-" | "+";
export type Level = "error" | "warning" | "note";

/** Code that a method runs, or once ran. */
export interface Implementation {
    address: bigint | null;
    implementation: Name | null;
    how?: string;
}

/** One method of one class or category. */
export interface Definition {
    method: Name;
    class: Name;
    category: Name | null;
    image: Name | null;
    address: bigint | null;
    types: Name | null;
    side: Side;
    member?: Name;
    origin?: Name;
    swizzled?: Implementation[];
    display_name?: Name;
    declared?: boolean;
    since?: string | null;
    swizzled_earlier?: boolean;
}

/** What a message reaches. `class` is the owner, which can be a superclass. */
export interface Resolution {
    status: Status;
    class: Name | null;
    category: Name | null;
    image: Name | null;
    address: bigint | null;
    types: Name | null;
    side?: Side;
    member?: Name;
    origin?: Name;
    swizzled?: Implementation[];
    via: Name | null;
    library?: Name;
    missing?: string;
    hooks?: Name[];
    // Only with the option `all`.
    method?: Name | null;
    shadowed?: Definition[];
    why?: Name | null;
    // Where they apply.
    display_name: Name | null;
    declared?: boolean;
    since?: string | null;
    ambiguous?: Name[];
    optional_in?: Name;
    nearest?: Name;
    swizzled_earlier?: boolean;
}

/** A library that an image links. `image` is null if the world lacks it. */
export interface Library {
    name: Name;
    image: Name | null;
    weak: boolean;
    reexport: boolean;
    upward: boolean;
    system: boolean;
    delay_init: boolean;
    lazy: boolean;
}

export interface Image {
    image: Name;
    key: Name;
    kind: string;
    arch: string;
    platform: string | null;
    uuid: string | null;
    install_name: Name | null;
    linked: boolean;
    batch: number;
    load_position: number | null;
    init_position: number | null;
    classes: number;
    categories: number;
    methods: number;
    protocols: number;
    selector_refs: number;
    message_refs: number;
    libraries: Library[];
    delayed: boolean;
    minimum_os: string | null;
    sdk: string | null;
}

export interface MethodList {
    side: Side;
    kind: string;
    category: Name | null;
    image: Name | null;
    member: Name | null;
    methods: number;
    attached: boolean;
}

/** A method that the built-in system declares. If `guessed`, its spelling is not certain. */
export interface DeclaredMethod {
    side: Side;
    selector: Name;
    since: string | null;
    guessed: boolean;
}

export interface Class {
    class: Name;
    image?: Name | null;
    member?: Name | null;
    library?: Name | null;
    address?: bigint | null;
    state: string;
    traits?: string[];
    superclasses?: Name[];
    instance_size?: number | null;
    ivar_slide?: number;
    extended?: boolean;
    metaclass_extended?: boolean;
    protocols?: Name[];
    method_lists?: MethodList[];
    duplicates?: Name[];
    display_name: Name;
    since?: string | null;
    declared?: DeclaredMethod[];
}

/** A +load or a static initializer. */
export interface Load {
    kind: string;
    during: Name;
    name: Name | null;
    class: Name | null;
    category: Name | null;
    image: Name;
    member: Name | null;
    address: bigint;
    pulled_forward_by: Name | null;
    display_name: Name | null;
}

export interface Finding {
    rule: string;
    level: Level;
    image: Name | null;
    key: Name | null;
    subject: Name;
    images: Name[];
    files: Name[];
    message: Name;
    winner: Name | null;
    why: Name | null;
    fix: Name | null;
    cause: Name | null;
    places: Name[];
    // Only for some rules.
    library?: Name;
    symbols?: Name[];
    senders?: Name[];
    defined_in?: Name | null;
}

/** A finding, and the processes that have it: the app's, its extensions', or both. */
export interface ProcessFinding extends Finding {
    processes: Name[];
    in_main_process: boolean;
}

/** The findings of every process, the gravest first. The warnings name files passed over and missing libraries. */
export interface Report {
    findings: ProcessFinding[];
    processes: Name[];
    warnings: Name[];
    images: number;
}

/** A function of an image. Without `address`, only the image is known. */
export interface Site {
    function: Name | null;
    address: bigint | null;
    image: Name;
    member: Name | null;
    place: Name;
}

/** A function that refers to a selector, a class or a symbol. */
export interface Reference extends Site {
    kind: string;
    name: Name;
    folded: Name[];
}

/** A function that appears to swizzle these selectors. */
export interface Swizzle extends Site {
    selectors: Name[];
    classes: Name[];
    call: string;
    helper: Name | null;
}

/** A class or a method that nothing appears to use. */
export interface Unused {
    kind: string;
    name: Name;
    class: Name;
    display_name: Name;
    bytes: number;
    image: Name;
    key: Name;
    member: Name | null;
    place: Name;
    library: Name | null;
}

/** A frame of a crash's backtrace. `first_own` marks the first one in the app's own code. */
export interface Frame {
    address: bigint | null;
    status: Status;
    image: Name | null;
    image_offset: number | null;
    method: Name | null;
    symbol: Name | null;
    offset: number | null;
    folded: Name[];
    first_own: boolean;
    refers_to_selector: boolean | null;
}

/** A cause of a crash; or, unless the status is found, why the files cannot tell. */
export interface Cause {
    status: Status;
    cause: string;
    message: Name;
    fix: Name | null;
    definition: Definition | null;
    crash: number;
    reason: Name | null;
    backtrace: string | null;
    other_build: boolean;
    sender_count: number | null;
    // Only in each crash's first row.
    senders: Site[];
    frames: Frame[];
    notes: Name[];
}

export interface Difference {
    kind: string;
    change: string;
    subject: Name;
    old: Name | null;
    new: Name | null;
    still_sent_by: Name[];
}

/** The function that an address lies in. `symbol` is the method, or else the dSYM's name for it. */
export interface Location {
    address: bigint;
    status: Status;
    image: Name | null;
    image_offset: number | null;
    method: Name | null;
    offset: number | null;
    folded: Name[];
    symbol: Name | null;
}

export interface Implementor extends Definition {
    selector: Name;
    state: string;
    hidden_by: Name | null;
    duplicate: boolean;
}

/** A name that holds the words that were sought. */
export interface Match {
    kind: string;
    name: Name;
    class: Name | null;
    display_name: Name | null;
    protocol: Name | null;
    image: Name | null;
    method: Name | null;
    implementations: number | null;
}

/** The parts' texts, in order, are one header. */
export interface HeaderPart {
    kind: string;
    class: Name | null;
    category: Name | null;
    image: Name | null;
    text: Name;
    display_name: Name | null;
    protocol: Name | null;
    file?: Name | null;
}

/** A class in the hierarchy. */
export interface Branch {
    class: Name;
    superclass: Name | null;
    image: Name | null;
    library: Name | null;
    state: string;
    duplicate: boolean;
    categories: number;
    depth: number;
    last: boolean;
    display_name: Name;
}

export interface IsaClass {
    class: Name;
    metaclass: boolean;
    image: Name;
    display_name: Name;
}

export interface Isa {
    word: bigint;
    kind: string;
    arch: string;
    platform: string;
    address: bigint;
    classes: IsaClass[];
    fields: Record<string, bigint> | null;
}

export interface TaggedPointer {
    word: bigint;
    kind: string;
    arch: string;
    platform: string;
    tag: number;
    class: Name | null;
    extended: boolean;
    payload: bigint;
    assumed: string[];
    display_name: Name | null;
}

/** A write that is stored. `changed` is false if the world was so already. */
export interface Write {
    world: string;
    generation: number;
    changed: boolean;
}

export interface ImageName {
    image: Name;
    key: Name;
}

export interface RegisteredImage extends ImageName {
    linked: boolean;
    action: string;
}

export interface Counts {
    images: number;
    classes: number;
    categories: number;
    methods: number;
    duplicates: number;
}

export interface Registration extends Write {
    images: RegisteredImage[];
    counts: Counts;
    warnings: Name[];
    traces: Name[];
    processes: Name[];
    hosts: number[];
    removed: Name[];
}

export interface Removal extends Write {
    images: ImageName[];
}

export interface Sharing extends Write {
    shared: boolean;
}

export interface AddedIvar extends Write {
    offset: number;
    provisional: boolean;
}

/** `previous` is null if the method was added. */
export interface Replacement extends Write {
    previous: Implementation | null;
}

/** Names the two entries, which can be a superclass's. */
export interface Exchange extends Write {
    first: Name;
    second: Name;
}

/** `kind` is map, load, unmap, change or dropped. */
export interface Event {
    kind: string;
    world: string;
    generation: number;
    image?: Name;
    key?: Name;
    uuid?: string | null;
    operation?: string;
    arguments?: Record<string, unknown>;
    reason?: Name;
}

export interface WorldInfo {
    world: string;
    owner: string;
    generation: number;
    arch: string | null;
    platform: string | null;
    base: string | null;
    images: number | null;
    classes: number | null;
    categories: number | null;
    methods: number | null;
    bytes: number | null;
    shared: boolean;
    temporary: boolean;
    // Why it was not loaded, if it is damaged. Then its counts are not known.
    set_aside?: Name;
}

/** A stored world that is damaged, and so was not loaded. */
export interface SetAside {
    world: string;
    reason: Name;
}

/** A copy of the store. */
export interface Backup {
    path: Name;
    bytes: number;
}

export interface Quota {
    name: Name;
    used: number;
    limit: number;
}

/** A stored operation that no longer applies. */
export interface Skipped {
    world: string;
    operation: string;
    reason: Name;
}

export interface DaemonStatus {
    version: string;
    pid: number;
    uid: number;
    socket: string;
    state_dir: string | null;
    uptime_seconds: number;
    resident_bytes: number;
    connections: number;
    worlds: number;
    quotas: Quota[];
    skipped: Skipped[];
    protocol: number;
    set_aside: SetAside[];
    lost_writes: Name | null;
}

/** A table's summary, which has `count`, or one of its entries. */
export interface TableRow {
    table: "gdb_objc_realized_classes" | "allocatedClasses" | "unattachedCategories";
    count?: number;
    capacity?: number;
    load_percent?: number;
    dynamic?: number | boolean;
    class?: Name;
    display_name?: Name;
    side?: Side;
    image?: Name | null;
    state?: string;
    categories?: Name[];
}

/** The row of each table of `dump`. */
export interface Dumps {
    classes: { class: Name; display_name?: Name; image: Name | null; superclass: Name | null; state: string };
    methods: {
        class: Name;
        display_name?: Name;
        side: Side;
        selector: Name;
        owner: Name;
        category: Name | null;
        image: Name | null;
        address: bigint | null;
        via: Name | null;
        shadowed: Name[];
    };
    loads: { class: Name; display_name?: Name; category: Name | null; image: Name; address: bigint };
    unattached: { class: Name; display_name?: Name; side: Side; categories: Name[] };
    ivars: { class: Name; display_name?: Name; ivar: Name; offset: number; size: number };
    conforms: { class: Name; display_name?: Name; protocol: Name };
    properties: {
        class: Name;
        display_name?: Name;
        side: Side;
        name: Name;
        attributes: Name | null;
        image: Name | null;
    };
    refs: { kind: string; name: Name; image: Name; address: bigint | null; function: Name | null };
}

export interface Parameter {
    name: string;
    type: string;
}

export interface ApiInfo {
    version: string;
    protocol: number;
    limits: Record<string, number>;
    methods: { name: string; kind: string; summary: string; params: Parameter[]; options: Parameter[] }[];
    traces: { name: string; summary: string }[];
    errors: Record<string, number>;
}
