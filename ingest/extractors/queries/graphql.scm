[(object_type_definition (name) @name) (object_type_extension (name) @name)] @definition.class
(input_object_type_definition (name) @name) @definition.struct
(interface_type_definition (name) @name) @definition.interface
(enum_type_definition (name) @name) @definition.enum
[(union_type_definition (name) @name) (scalar_type_definition (name) @name)] @definition.type
(field_definition (name) @name) @definition.property
[(operation_definition (name) @name) (fragment_definition (fragment_name) @name)] @definition.function
[(named_type) @use (fragment_spread (fragment_name) @use)]
[(comment) (description)] @comment
