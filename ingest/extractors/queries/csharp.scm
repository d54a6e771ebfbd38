(namespace_declaration name: (_) @name body: (_) @body) @package
(file_scoped_namespace_declaration name: (_) @name) @package

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.struct
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.constructor
(local_function_statement name: (_) @name) @definition.function
(property_declaration name: (_) @name) @definition.property
(field_declaration
  (modifier) @_const
  (variable_declaration (variable_declarator name: (_) @name))
  (#eq? @_const "const")) @definition.constant

(using_directive) @import @module

(invocation_expression function: (_) @call arguments: (_) @arguments)
(object_creation_expression type: (_) @call arguments: (_)? @arguments)
(constructor_initializer ["base" "this"] @call (argument_list) @arguments)
(variable_declaration type: (_) @call (variable_declarator (implicit_object_creation_expression (argument_list) @arguments)))
(base_list [(identifier) @base (qualified_name) @base (generic_name) @base (primary_constructor_base_type type: (_) @base)])
(_ type: [(identifier) (qualified_name) (generic_name)] @use)
(type_argument_list [(identifier) (qualified_name) (generic_name)] @use)
(member_access_expression expression: (identifier)) @use
(argument . (identifier) @use .)
(attribute name: (_) @use @decorator)

[(method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression)
 (accessor_declaration) (operator_declaration) (indexer_declaration) (delegate_declaration)] @function
[(block) (for_statement) (foreach_statement) (catch_clause) (using_statement)] @block
(variable_declaration type: (_) @type (variable_declarator name: (_) @local "="? . (expression)? @value))
(property_declaration type: (_) @type name: (_) @field)
(parameter type: (_)? @type name: (_) @local)
(parameter_list type: (_) @type name: (_) @local)
(foreach_statement type: (_) @type left: (identifier) @local right: (_) @iterable)
[(declaration_pattern type: (_) @type name: (_) @local) (declaration_expression type: (_) @type name: (_) @local)
 (catch_declaration type: (_) @type name: (_) @local)]
(lambda_expression parameters: [(implicit_parameter) @local (parameter_list (parameter !type name: (_) @local))]) @callback

(method_declaration returns: (_) @result parameters: (_) @parameters)
(local_function_statement type: (_) @result parameters: (_) @parameters)
(constructor_declaration parameters: (_) @parameters)
(type_parameter name: (_) @generic)
(type_parameter_constraints_clause . (identifier) @bounded (type_parameter_constraint type: (_) @type))
(method_declaration (modifier ["private" @mark.private "public" @mark.public "protected" @mark.public]))
(interface_declaration body: (_ (method_declaration !body) @mark.abstract))

(comment) @comment
(attribute) @annotation
