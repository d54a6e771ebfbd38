(package_clause (package_identifier) @name) @package

(function_declaration name: (_) @name) @definition.function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(type_identifier) @owner
             (generic_type type: (_) @owner)
             (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @definition.method
(type_spec name: (_) @name type: (struct_type)) @definition.struct
(type_spec name: (_) @name type: (interface_type)) @definition.interface
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name) @definition.type
(method_elem name: (_) @name) @definition.method
(source_file (const_declaration (const_spec (identifier) @name) @definition.constant))
(source_file
  (var_declaration
    [(var_spec (identifier) @name) @definition.variable
     (var_spec_list (var_spec (identifier) @name) @definition.variable)])
  (#not-eq? @name "_"))

(import_spec name: (_)? @alias path: (_) @module) @import

(call_expression function: [(identifier) (selector_expression)] @call)
(field_declaration !name type: (_) @base)
(interface_type (type_elem . [(type_identifier) (qualified_type)] @base .))
(selector_expression operand: (identifier)) @use
(qualified_type) @use
; A package's names are visible in all its files, so any name may be a link.
[(identifier) (type_identifier)] @use
(qualified_type name: (_) @qualified)

[(function_declaration) (method_declaration) (func_literal) (method_elem) (function_type)] @function
[(block) (if_statement) (for_statement) (expression_case) (communication_case)
 (expression_switch_statement) (type_switch_statement)] @block
(parameter_declaration (identifier) @local type: (_) @type)
(variadic_parameter_declaration name: (_) @local type: (_) @type) @variadic
(short_var_declaration left: (expression_list (identifier) @local) @among right: (_) @value)
(range_clause left: (expression_list . (identifier) @local))
(range_clause left: (expression_list (_) . (identifier) @local) right: (_) @iterable)
(receive_statement left: (expression_list (identifier) @local) @among right: (_) @value)
(type_switch_statement alias: (expression_list (identifier) @local) value: (_) @value)
(type_switch_statement alias: (expression_list (identifier) @local) (type_case . type: (_) @type) @within)
(var_spec (identifier) @local type: (_)? @type value: (expression_list . (_) @value)?)
(const_spec (identifier) @local type: (_)? @type)
(field_declaration (field_identifier) @field type: (_) @type)

(function_declaration result: (_) @result)
(method_declaration parameters: (_) @parameters result: (_)? @result)
(method_elem parameters: (_) @parameters result: (_)? @result) @mark.abstract
(type_spec
  type: [(type_identifier) (qualified_type) (generic_type) (slice_type) (map_type) (function_type)] @alias_of)
(type_alias type: (_) @alias_of)
(type_parameter_declaration (identifier) @generic type: (_) @type)
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(generic_type (type_arguments (_) @generic)) (pointer_type (generic_type (type_arguments (_) @generic)))])) @owner)
(keyed_element . (literal_element (identifier) @qualified))

(comment) @comment
