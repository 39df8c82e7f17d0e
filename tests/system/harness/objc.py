"""Short ways to write Objective-C, so that a loader test shows only what it is about.

`methods` is a string such as "-total +load". Pieces are joined with +, and a class must be defined or declared before
a subclass or category names it.
"""


def _methods(methods):
    return "".join(f"{method[0]} (void){method[1:]} {{}}\n" for method in methods.split())


def declare(name, superclass="NSObject", weak=False):
    """A class of another image."""
    return f"{'__attribute__((weak_import))' if weak else ''} @interface {name} : {superclass} @end\n"


def cls(name, methods="", superclass="NSObject", adopts="", interface="", ivars="", attributes=""):
    """With no superclass, a root. The ivars are hidden from other images, as private ones are."""
    head = f"{name} : {superclass}" if superclass else name
    return (
        f"__attribute__(({attributes})) @interface {head} {adopts} {'' if superclass else '{ Class isa; }'}\n"
        f"{interface} @end\n@implementation {name} {{ {ivars} }}\n{_methods(methods)}@end\n"
    )


def category(target, name, methods="", adopts="", interface=""):
    return (
        f"@interface {target} ({name}) {adopts} {interface} @end\n"
        f"@implementation {target} ({name})\n{_methods(methods)}@end\n"
    )


def initializer(name):
    return f"void effect_{name}(void) {{}}\n__attribute__((constructor)) void {name}(void) {{ effect_{name}(); }}\n"
