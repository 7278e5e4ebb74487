preview_sources = files('api_previews.c', 'fields.c', 'forward.c', 'gateway.c', 'pass.c', 'conduit.c')
