(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @definition.method
(class_heritage [(identifier) (member_expression)] @base)
(formal_parameters (identifier) @local)
(arrow_function parameters: (_ (identifier) @local)) @callback
(field_definition property: (_) @field value: (_) @value)
