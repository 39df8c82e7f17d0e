/* The app. It is read last, so its category wins -[Cart total] from Analytics' category and from Cart itself. */
#import "CartKit.h"

@implementation Cart (Debug)
- (long)total { return 0; }
@end

@interface GiftCart : Cart
@property(nonatomic) long ribbons;
@end

@implementation GiftCart
+ (void)load {}
- (void)wrap { _ribbons++; }
@end

@interface NSObject (Logging)
- (void)flush;
@end

@interface CheckoutController : UIViewController
@end

@implementation CheckoutController
- (long)pay { return [[Cart sharedCart] total]; }
- (long)finish:(id)logger { [logger flush]; return [self pay]; }
@end
