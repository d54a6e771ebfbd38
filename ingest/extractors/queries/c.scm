; What C and C++ share. Each function pattern is repeated for a result that is a pointer.
(function_definition
  declarator: [(function_declarator declarator: (_) @name)
               (_ (function_declarator declarator: (_) @name))
               (pointer_declarator (pointer_declarator (function_declarator declarator: (_) @name)))]) @definition.function
(declaration
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator (function_declarator declarator: (identifier) @name))
               (pointer_declarator (pointer_declarator (function_declarator declarator: (identifier) @name)))]) @definition.declaration
(type_definition
  declarator: [(type_identifier) @name
               (pointer_declarator (type_identifier) @name)
               (function_declarator (parenthesized_declarator (pointer_declarator (type_identifier) @name)))]) @definition.type
(struct_specifier name: (_) @name body: (_)) @definition.struct
(union_specifier name: (_) @name body: (_)) @definition.struct
(enum_specifier name: (_) @name body: (_)) @definition.enum
(preproc_function_def name: (_) @name) @definition.macro
(preproc_def name: (_) @name value: (_)) @definition.macro
(translation_unit
  (declaration
    declarator: [(identifier) @name
                 (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])]) @definition.variable)

(preproc_include path: [(string_literal) (system_lib_string)] @module) @import

(call_expression function: (_) @call)
(type_identifier) @use
((identifier) @use (#match? @use "^[A-Z][A-Z0-9_]+$"))

[(function_definition) (field_declaration) (type_definition)] @function
[(compound_statement) (for_statement)] @block
(translation_unit (declaration) @block)
(function_definition type: (_) @result)
(parameter_declaration type: (_) @type declarator: [(identifier) @local (_ (identifier) @local)])
(compound_statement
  (declaration
    type: (_) @type
    declarator: [(identifier) @local
                 (pointer_declarator (identifier) @local)
                 (init_declarator declarator: [(identifier) @local (_ (identifier) @local)] value: (_) @value)]))

(comment) @comment
