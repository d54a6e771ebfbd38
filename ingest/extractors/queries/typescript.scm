(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(type_alias_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.enum
(internal_module name: (_) @name) @definition.module
(function_signature name: (_) @name) @definition.function
(abstract_method_signature name: (property_identifier) @name) @definition.method
(interface_body (method_signature name: (property_identifier) @name) @definition.method)
(interface_body (property_signature name: (property_identifier) @name type: (_ (function_type))) @definition.method)
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @definition.method
(ambient_declaration (_ (variable_declarator name: (identifier) @name) @definition.variable))

(import_require_clause (identifier) @alias source: (string) @module) @import.require

(extends_clause value: [(identifier) (member_expression)] @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

[(function_signature) (method_signature) (abstract_method_signature) (function_type) (call_signature)] @function
(variable_declarator name: (identifier) @local type: (_) @type value: (_)? @value)
(required_parameter pattern: (identifier) @local type: (_)? @type value: (_)? @value)
(optional_parameter pattern: (identifier) @local type: (_)? @type)
(arrow_function parameters: (_ (required_parameter pattern: (identifier) @local !type))) @callback
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @field type: (_) @type)
(public_field_definition name: (_) @field type: (_)? @type value: (_)? @value)
(interface_body (property_signature name: (_) @field type: (_) @type))
(type_alias_declaration value: (object_type (property_signature name: (_) @field type: (_) @type)))

[(function_declaration parameters: (_) @parameters return_type: (_)? @result)
 (function_signature parameters: (_) @parameters return_type: (_)? @result)
 (method_definition parameters: (_) @parameters return_type: (_)? @result)
 (abstract_method_signature return_type: (_) @result)
 (variable_declarator value: (arrow_function parameters: (_) @parameters return_type: (_)? @result))]
(interface_body (method_signature name: (_) @mark.abstract return_type: (_)? @result))
(interface_body (property_signature type: (_ (function_type parameters: (_) @parameters return_type: (_) @result))))
(type_alias_declaration value: (_) @alias_of)
(type_parameter name: (_) @generic constraint: (constraint (_) @type)?)
(variable_declarator
  type: (_) @type
  value: (object [(method_definition name: (_) @implementation) (pair key: (_) @implementation value: (arrow_function))]))
(method_definition (accessibility_modifier "private") @mark.private)
(method_definition "get" @mark.property)
