objcd_component(objcd_app NEEDS objcd_loader objcd_query)
