/* shared/base/swift_names: what is decoded, and what must stay as it is. */
#include "unit.h"

#include "swift_names.h"

static const struct {
    const char *stored;
    const char *display;
} NAMES[] = {
    {"_TtC3Kit6Widget", "Kit.Widget"},
    {"_TtCs12_SwiftObject", "Swift._SwiftObject"},
    {"_TtCOV3Kit4List4Kind4View", "Kit.List.Kind.View"},
    {"_TtCC3Kit5OuterP33_0123456789ABCDEF0123456789ABCDEF15PreviewRenderer", "Kit.Outer.PreviewRenderer"},
    {"_TtCE3KitCSo6UIView6Shadow", "Kit.UIView.Shadow"},
    {"_TtCE3KitSS3Box", "Kit.String.Box"},
    {"_TtC3Kit5Caf\xc3\xa9", "Kit.Caf\xc3\xa9"},
    {"_TtP3Kit6Moving_", "Kit.Moving"},
    {"_TtP3KitP4_ABC6Hidden_", "Kit.Hidden"},
};

TEST_EACH(a_stored_name_has_one_display_name, COUNT_OF(NAMES))
{
    const char *display = NAMES[row].display;
    ck_assert_str_eq(swift_readable(&scratch, NAMES[row].stored), display);
    ck_assert(swift_name_displays_as(NAMES[row].stored, (Bytes){display, strlen(display)}));
    ck_assert(!swift_name_displays_as(NAMES[row].stored, (Bytes){display, strlen(display) - 1}));
    const char *longer = arena_printf(&scratch, "%s.More", display);
    ck_assert(!swift_name_displays_as(NAMES[row].stored, (Bytes){longer, strlen(longer)}));
}

static const char *const UNCHANGED[] = {
    "Cart",
    "_TtC",
    "_TtC3Kit",
    "_TtC3Kit7Widget",  /* cut short */
    "_TtC3Kit5Widget",  /* something is left over */
    "_TtC03Kit6Widget", /* no length starts with 0 */
    "_TtC1A3B.C",       /* it would read as a nested class */
    "_TtC99999999999999999999A1B",
    "_TtP3Kit6Moving",
    "_TtGC3Kit3BoxSi_",            /* generic */
    "_TtCF3Kit4makeFT_T_L_5Local", /* inside a function */
    "_TtCCCCCCCCCCCCCCCCCC1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a",
    "_OBJC_CLASS_$__TtC3Kit6Widget",
    "headers/_TtC3Kit6Widget",
};

TEST_EACH(anything_else_stays_as_it_is, COUNT_OF(UNCHANGED))
{
    ck_assert_ptr_eq(swift_readable(&scratch, UNCHANGED[row]), UNCHANGED[row]);
}

TEST(every_name_in_a_sentence_is_replaced)
{
    ck_assert_str_eq(swift_readable(&scratch, "-[_TtC1A1B@Kit(X) y] hides _TtC1A, not _TtC1C1D."),
                     "-[A.B@Kit(X) y] hides _TtC1A, not C.D.");
}

static const struct {
    const char *symbol;
    const char *subject; /* or NULL */
} SYMBOLS[] = {
    {"_$s3Kit6WidgetC7qualitySivg", "Kit.Widget.quality"},
    {"_$s3Kit6WidgetC4open5speedySi_tFTj", "Kit.Widget.open"},
    {"_$s3Kit6WidgetC4nameACSS_tcfC", "Kit.Widget.init"},
    {"_$s3Kit6WidgetC6WindowVMa", "Kit.Widget.Window"},
    {"_$s3Kit6WidgetC5Other5ThingAAWP", "Kit.Widget"},
    {"_$s3Kit5startyyF", "Kit.start"},
    {"_$s6Sentry0A7OptionsCN", "Sentry.SentryOptions"},
    {"_$s7CartKit03BigA0CN", "CartKit.BigCart"},
    {"_$s3Kit0Z4NameCN", NULL},
    {"_$s3Kit99Widget", NULL},
    {"_main", NULL},
};

TEST_EACH(a_symbol_says_what_it_is_about, COUNT_OF(SYMBOLS))
{
    ck_assert_pstr_eq(swift_symbol_subject(&scratch, SYMBOLS[row].symbol), SYMBOLS[row].subject);
}
