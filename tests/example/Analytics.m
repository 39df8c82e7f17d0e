/* A vendor's framework that reaches into other people's classes, as they do. */
#import "CartKit.h"

@implementation Cart (Tracking)
+ (void)load {}
- (long)total { return self.subtotal + 1; }
- (void)trackCheckout {}
@end

@implementation UIViewController (Tracking)
- (void)trackScreen {}
@end

/* CartKit has a class of this name too. This one is read first and takes the name, but it has no -flush. */
@interface Logger : NSObject
@end

@implementation Logger
- (void)log:(NSString *)message {}
@end

__attribute__((constructor)) static void start_analytics(void) {}
