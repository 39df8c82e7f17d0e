/* Makes the model's classes at run time, through GCC's libobjc. */
#include "gcc_runtime.h"

/* class_addMethod keeps the first method of a name, so the bodies go in search order. No IMP is ever called. */
Class gcc_add_class(const Model *model, const ModelClass *source)
{
    Class superclass =
        source->superclass == NO_INDEX ? Nil : objc_getClass(model_class_name(model, (uint32_t)source->superclass));
    Class cls = objc_allocateClassPair(superclass, source->name, 0);
    for (int32_t index = (int32_t)source->newest; index != NO_INDEX; index = model->bodies.items[index].older) {
        const ModelBody *body = &model->bodies.items[index];
        for (int side = 0; side < 2; side++)
            SPAN_EACH (method, body->methods[side]) {
                const ModelSelector *selector = model_selector_of(model, method);
                IMP address = (IMP)answer_address((Answer){body, method}); /* NOLINT(performance-no-int-to-ptr) */
                class_addMethod(side ? object_getClass((id)cls) : cls, sel_registerName(selector->name), address,
                                selector->types);
            }
    }
    objc_registerClassPair(cls);
    return cls;
}
