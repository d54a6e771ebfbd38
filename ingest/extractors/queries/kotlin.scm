(package_header (identifier) @name) @package

(class_declaration "interface" (type_identifier) @name) @definition.interface
(class_declaration (type_identifier) @name (enum_class_body)) @definition.enum
(class_declaration (type_identifier) @name) @definition.class
(object_declaration (type_identifier) @name) @definition.object
(function_declaration (simple_identifier) @name) @definition.function
(type_alias (type_identifier) @name) @definition.type
(enum_entry (simple_identifier) @name) @definition.constant
(source_file (property_declaration (variable_declaration (simple_identifier) @name)) @definition.variable)

(import_header (identifier) @module [(wildcard_import) @name (import_alias (type_identifier) @alias)]?) @import

(call_expression . [(simple_identifier) (navigation_expression)] @call (call_suffix . (value_arguments) @arguments .)?)
(delegation_specifier [(user_type) @base (_ (user_type) @base)])
(user_type) @use
(navigation_expression . (simple_identifier)) @use

[(function_declaration) (lambda_literal) (anonymous_function) (secondary_constructor) (anonymous_initializer)] @function
[(control_structure_body) (for_statement)] @block
(class_parameter (simple_identifier) @field [(user_type) (nullable_type)] @type)
(parameter (simple_identifier) @local [(user_type) (nullable_type) (function_type)] @type)
(variable_declaration (simple_identifier) @local [(user_type) (nullable_type)]? @type)
(property_declaration (variable_declaration . (simple_identifier) @local .) "=" . (_) @value)
(for_statement (variable_declaration . (simple_identifier) @local .) . (_) @iterable)

(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @result)
(function_declaration (function_value_parameters) @parameters)
(function_body "=" . (_) @returned)
(type_parameter (type_identifier) @generic (user_type)? @type)
(function_declaration (modifiers (visibility_modifier "private") @mark.private))

[(line_comment) (multiline_comment)] @comment
(annotation) @annotation
