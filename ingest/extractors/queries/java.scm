(package_declaration [(identifier) (scoped_identifier)] @name) @package

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(annotation_type_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.constructor
(enum_constant name: (_) @name) @definition.constant
(field_declaration (modifiers "static" "final") declarator: (_ name: (_) @name)) @definition.constant
(constant_declaration declarator: (_ name: (_) @name)) @definition.constant

(import_declaration [(identifier) (scoped_identifier)] @module (asterisk)? @name) @import

(method_invocation object: (_)? @receiver name: (_) @call arguments: (_) @arguments)
(object_creation_expression type: (_) @call arguments: (_) @arguments)
(explicit_constructor_invocation constructor: (_) @call arguments: (_) @arguments)
(method_reference . (_) @receiver (identifier) @call .)
(method_reference . (_) @call "new")
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
[(type_identifier) (scoped_type_identifier)] @use
(field_access object: (identifier)) @use
[(marker_annotation name: (_) @use) (annotation name: (_) @use)]
([(method_declaration (modifiers (_ name: (_) @decorator))) (class_declaration (modifiers (_ name: (_) @decorator)))])
(scoped_type_identifier (type_identifier) @qualified .)

[(method_declaration) (constructor_declaration) (lambda_expression)] @function
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @block
(field_declaration type: (_) @type declarator: (_ name: (_) @field))
(constant_declaration type: (_) @type declarator: (_ name: (_) @field))
(formal_parameter type: (_) @type name: (_) @local)
(spread_parameter (_) @type . (variable_declarator name: (_) @local)) @variadic
(catch_formal_parameter (catch_type) @type name: (_) @local)
(resource type: (_) @type name: (_) @local value: (_) @value)
(enhanced_for_statement type: (_) @type name: (_) @local value: (_) @iterable)
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @local value: (_)? @value))
(instanceof_expression right: (_) @type name: (_) @local)
(type_pattern . (_) @type (identifier) @local)
(lambda_expression parameters: [(identifier) @local (inferred_parameters (identifier) @local)]) @callback

(method_declaration type: (_) @result parameters: (_) @parameters)
(constructor_declaration parameters: (_) @parameters)
(type_parameter (type_identifier) @generic (type_bound . (_) @type)?)
(object_creation_expression type: (_) @type (class_body (method_declaration name: (_) @implementation)))
(method_declaration (modifiers ["private" @mark.private "public" @mark.public "protected" @mark.public]))
(interface_body (method_declaration !body) @mark.abstract)

[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @annotation
