objcd_component(objcd_pack NEEDS objcd_base)
