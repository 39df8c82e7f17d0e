/*
 * The data that `objcctl report` writes into the page; page_data.c and page_names.c make it. It is private to the two,
 * so it may change in any release. Swift's names are readable in it, apart from `stored` ones.
 */

type Level = "error" | "warning" | "note";

interface Data {
    title: string;
    version: string;
    /** The page describes the first. Only the findings cover the others too. */
    processes: number;
    /** How many findings the baseline took out. */
    accepted: number;
    /** About the inputs, and about what could not be checked. */
    warnings: string[];
    causes: Cause[];
    changes: Changes | null;
    /** In read order. */
    images: ImageRow[];
    loads: LoadRow[];
    /** In place of either, a text says why the inputs cannot tell. */
    swizzles: Swizzle[] | string;
    unused: Unused[] | string;

    classes: ClassRow[];
    lists: MethodList[];
    /** Sorted. */
    selectors: string[];
    /** A method is an index into these columns. They are sorted by selector, then by class, then in search order. */
    methods: { list: number[]; selector: number[]; address: (number | string)[] };
    /** The methods that no message reaches, because their class has another for the selector. */
    shadowed: Shadowed[];
}

interface Cause {
    rule: string;
    level: Level;
    heading: string;
    explanation: string;
    why: string | null;
    fix: string;
    processes: string | null;
    /** Whether the heading says all that the messages do, but for their subjects. */
    lists_subjects: boolean;
    findings: Finding[];
}

interface Finding {
    /** As stored. */
    subject: string;
    name: string;
    message: string;
    images: string[];
}

interface Changes {
    against: string;
    count: number;
    sections: { heading: string; important: boolean; items: string[] }[];
    /** What limits the comparison. */
    caveats: string[];
}

interface ImageRow {
    image: string;
    kind: string;
    arch: string;
    platform: string | null;
    uuid: string | null;
    install_name: string | null;
    linked: boolean;
    /** In memory, in bytes. */
    size: number;
    load_position: number | null;
    init_position: number | null;
    classes: number;
    categories: number;
    methods: number;
    libraries: { name: string; image: string | null; weak: boolean; system: boolean }[];
}

interface LoadRow {
    kind: "class" | "category" | "initializer";
    /** The image whose turn it is. */
    during: string;
    name: string | null;
    member: string | null;
    address: string;
    pulled_forward_by: string | null;
}

interface ClassRow {
    name: string;
    /** If that is another. */
    stored?: string;
    /** An index into `classes`. */
    superclass?: number;
    image?: string;
    /** Only a class that is not in the files has this; it may be empty. */
    library?: string;
    /** Another class was first to its name. */
    duplicate?: boolean;
}

/** The instance methods or the class methods of a class itself, or of one of its categories. */
interface MethodList {
    /** An index into `classes`. */
    class: number;
    side: "-" | "+";
    category: string | null;
    image: string;
    member: string | null;
    loaded: boolean;
}

interface Shadowed {
    method: number;
    by: string | null;
    why: string | null;
}

interface Swizzle {
    selectors: string[];
    /** Those that the function refers to. */
    classes: string[];
    /** The runtime's function that it comes down to. */
    call: string;
    helper: string | null;
    function: string | null;
    address: string | null;
    image: string;
    member: string | null;
}

interface Unused {
    kind: "class" | "method";
    name: string;
    bytes: number | null;
    /** Its image, or the static library that it came from where that is known. */
    library: string;
    member: string | null;
}
