(class_declaration "extension" name: (_) @name) @scope
(class_declaration "struct" name: (_) @name) @definition.struct
(class_declaration "enum" name: (_) @name) @definition.enum
(class_declaration name: (_) @name) @definition.class
(protocol_declaration name: (_) @name) @definition.interface
(function_declaration name: (simple_identifier) @name) @definition.function
(protocol_function_declaration name: (simple_identifier) @name) @definition.method
(init_declaration "init" @name) @definition.constructor
(typealias_declaration name: (type_identifier) @name) @definition.type
(source_file (property_declaration name: (pattern (simple_identifier) @name)) @definition.variable)
(enum_entry name: (simple_identifier) @name) @definition.constant
(property_declaration name: (pattern (simple_identifier) @name) (computed_property)) @definition.property

(import_declaration (identifier . (simple_identifier) @module)) @import

(call_expression . [(simple_identifier) (navigation_expression)] @call)
(constructor_expression (user_type) @call)
(inheritance_specifier (user_type) @base)
[(user_type) (navigation_expression)] @use
(value_argument value: (simple_identifier) @use)
(class_declaration "extension" name: (user_type) @qualified)

[(function_declaration) (protocol_function_declaration) (init_declaration) (lambda_literal) (computed_property)
 (subscript_declaration) (deinit_declaration) (willset_didset_block)] @function
[(if_statement) (for_statement) (while_statement) (switch_entry) (do_statement)] @block
(parameter (simple_identifier) @local . ":" [(user_type) (optional_type) (array_type) (opaque_type) (function_type)]? @type)
(property_declaration (pattern (simple_identifier) @local) (type_annotation) @type)
(property_declaration (pattern (simple_identifier) @local) . "=" . (_) @value)
(protocol_property_declaration (pattern (simple_identifier) @field) (type_annotation) @type)
(for_statement (pattern (simple_identifier) @local) collection: (_) @iterable)
(if_statement (value_binding_pattern) . (simple_identifier) @local . "=" . (_) @value)
(guard_statement (value_binding_pattern) . (simple_identifier) @local . "=" . (_) @value)
(while_statement (value_binding_pattern) . (simple_identifier) @local . "=" . (_) @value)
(lambda_literal (lambda_function_type (lambda_function_type_parameters (lambda_parameter (simple_identifier) @local)))) @callback

(function_declaration "->" . (_) @result)
(protocol_function_declaration "->" . (_) @result)
(typealias_declaration "=" . (_) @alias_of)
(type_parameter (type_identifier) @generic (user_type)? @type)
(class_declaration
  "extension"
  (inheritance_specifier (user_type) @type)
  (class_body (function_declaration name: (simple_identifier) @implementation)))
([(function_declaration (modifiers (visibility_modifier) @mark.private))
  (class_declaration (modifiers (visibility_modifier) @mark.private) ["class" "struct" "enum" "actor"])]
 (#eq? @mark.private "private"))
([(function_declaration (modifiers (visibility_modifier) @mark.public))
  (class_declaration (modifiers (visibility_modifier) @mark.public))]
 (#any-of? @mark.public "public" "open"))
(protocol_function_declaration) @mark.abstract

[(comment) (multiline_comment)] @comment
