/* A framework with the class that the others argue over. */
#import "CartKit.h"

@implementation Cart
+ (void)load {}
+ (id)sharedCart { return [self new]; }
- (void)addItem:(long)price { _subtotal += price; }
- (long)total { return _subtotal; }
@end

/* Analytics has a class of this name too. */
@interface Logger : NSObject
@end

@implementation Logger
- (void)log:(NSString *)message {}
- (void)flush {}
@end
