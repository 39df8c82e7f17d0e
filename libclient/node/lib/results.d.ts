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
}

/** A library that an image links. `image` is null if the world lacks it. */
export interface Library {
    name: Name;
    image: Name | null;
    weak: boolean;
    reexport: boolean;
    upward: boolean;
    system: boolean;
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
}

/** Why a selector was not recognized; or, unless the status is found, why the files cannot tell. */
export interface Cause {
    status: Status;
    cause: string;
    message: Name;
    fix: Name | null;
    definition: Definition | null;
}

export interface Difference {
    kind: string;
    change: string;
    subject: Name;
    old: Name | null;
    new: Name | null;
}

/** The method that an address lies in. */
export interface Location {
    address: bigint;
    status: Status;
    image: Name | null;
    image_offset: number | null;
    method: Name | null;
    offset: number | null;
    folded: Name[];
}

export interface Implementor extends Definition {
    selector: Name;
    state: string;
    hidden_by: Name | null;
    duplicate: boolean;
}

/** The parts' texts, in order, are one header. */
export interface HeaderPart {
    kind: string;
    class: Name;
    category: Name | null;
    image: Name | null;
    text: Name;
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
}

export interface IsaClass {
    class: Name;
    metaclass: boolean;
    image: Name;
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
    images: number;
    classes: number;
    categories: number;
    methods: number;
    bytes: number;
    shared: boolean;
    temporary: boolean;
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
}

/** A table's summary, which has `count`, or one of its entries. */
export interface TableRow {
    table: "gdb_objc_realized_classes" | "allocatedClasses" | "unattachedCategories";
    count?: number;
    capacity?: number;
    load_percent?: number;
    dynamic?: number | boolean;
    class?: Name;
    side?: Side;
    image?: Name | null;
    state?: string;
    categories?: Name[];
}

/** The row of each table of `dump`. */
export interface Dumps {
    classes: { class: Name; image: Name | null; superclass: Name | null; state: string };
    methods: {
        class: Name;
        side: Side;
        selector: Name;
        owner: Name;
        category: Name | null;
        image: Name | null;
        address: bigint | null;
        via: Name | null;
        shadowed: Name[];
    };
    loads: { class: Name; category: Name | null; image: Name; address: bigint };
    unattached: { class: Name; side: Side; categories: Name[] };
    ivars: { class: Name; ivar: Name; offset: number; size: number };
    conforms: { class: Name; protocol: Name };
    properties: { class: Name; side: Side; name: Name; attributes: Name | null; image: Name | null };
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
