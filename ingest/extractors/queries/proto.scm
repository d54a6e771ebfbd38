(message (message_name) @name) @definition.struct
(enum (enum_name) @name) @definition.enum
(service (service_name) @name) @definition.interface
(rpc (rpc_name) @name) @definition.method
(package (full_ident) @name) @package
(message_or_enum_type) @use
(comment) @comment
