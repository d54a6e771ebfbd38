(namespace_definition name: (_) @name body: (_) @body) @package

(function_definition
  declarator: [(function_declarator declarator: (qualified_identifier) @name)
               (_ (function_declarator declarator: (qualified_identifier) @name))]) @definition.method
(class_specifier name: (_) @name body: (_)) @definition.class
(alias_declaration name: (_) @name) @definition.type
(concept_definition name: (_) @name) @definition.type
(field_declaration
  declarator: [(function_declarator declarator: (field_identifier) @name)
               (_ (function_declarator declarator: (field_identifier) @name))]) @definition.declaration
(declaration
  declarator: (reference_declarator (function_declarator declarator: (identifier) @name))) @definition.declaration
(namespace_definition
  body: (_ (declaration declarator: (init_declarator declarator: (identifier) @name)) @definition.variable))
(template_declaration parameters: (_) @prefix)

(new_expression type: (_) @call)
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(qualified_identifier) @use
(qualified_identifier name: (_) @qualified)

(field_declaration
  type: (_) @type
  declarator: [(field_identifier) @field (pointer_declarator (field_identifier) @field)])
(field_declaration type: (_) @result declarator: [(function_declarator) (_ (function_declarator))])
(declaration_list (declaration) @block)
(for_range_loop type: (_) @type declarator: [(identifier) @local (_ (identifier) @local)] right: (_) @iterable) @block
(alias_declaration type: (_) @alias_of)
