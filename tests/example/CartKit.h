/* What CartKit offers to the app. Every example source also sees ../fixtures/sdk/Fixture.h, in place of an SDK. */

@protocol Priced
- (long)total;
@end

@interface Cart : NSObject <Priced>
@property(nonatomic) long subtotal;
+ (id)sharedCart;
- (void)addItem:(long)price;
@end
