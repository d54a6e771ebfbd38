(class_definition name: (_) @name) @definition.class
(mixin_declaration (identifier) @name) @definition.trait
(enum_declaration name: (_) @name) @definition.enum
(extension_declaration name: (_) @name) @definition.class
(type_alias . (type_identifier) @name) @definition.type
; The grammar puts a function's body beside its signature, not inside it.
((function_signature name: (_) @name) @definition.function . (function_body) @body)
((method_signature (_ (identifier) @name . (formal_parameter_list))) @definition.method . (function_body) @body)
((method_signature (getter_signature name: (_) @name)) @definition.method . (function_body) @body)
(declaration (_ (identifier) @name . (formal_parameter_list))) @definition.method
(program (static_final_declaration_list (static_final_declaration . (identifier) @name) @definition.constant))
(program (initialized_identifier_list (initialized_identifier . (identifier) @name) @definition.variable))
(annotation) @prefix

[(import_specification) (library_export) (part_directive)] @import @module

; `a.b().c` is a row of siblings, each a step from the one before.
([(identifier) (selector) (unconditional_assignable_selector)] @call . (selector (argument_part)))
(cascade_section (cascade_selector) @call . (argument_part))
[(new_expression (type_identifier) @call) (const_object_expression (type_identifier) @call)]
[(new_expression (type_identifier) @receiver . (identifier) @call)
 (const_object_expression (type_identifier) @receiver . (identifier) @call)]
[(superclass (type_identifier) @base) (mixins (type_identifier) @base) (interfaces (type_identifier) @base)]
(type_identifier) @use
((identifier) @use . (selector) (#match? @use "^_?[A-Z]"))
(selector [(unconditional_assignable_selector (identifier)) (conditional_assignable_selector (identifier))]) @use
[(argument . (identifier) @use .) (named_argument (identifier) @use .)]
(annotation name: (_) @use @decorator)

[(function_body) (function_expression)] @function
[(block) (for_statement)] @block
((function_signature
   (formal_parameter_list
     [(formal_parameter (type_identifier)? @type (identifier) @local)
      (optional_formal_parameters (formal_parameter (type_identifier)? @type (identifier) @local))]))
 . (function_body) @within)
((method_signature
   (_ (formal_parameter_list
        [(formal_parameter (type_identifier)? @type (identifier) @local)
         (optional_formal_parameters (formal_parameter (type_identifier)? @type (identifier) @local))])))
 . (function_body) @within)
(function_expression (formal_parameter_list (formal_parameter (type_identifier)? @type (identifier) @local))) @callback
(initialized_variable_definition (type_identifier) @type name: (_) @local)
(initialized_variable_definition [(final_builtin) (const_builtin) (inferred_type)] . name: (_) @local value: (_) @value .)
(for_loop_parts (type_identifier)? @type name: (_) @local value: (_) @iterable .)
(declaration (type_identifier) @type (_ [(initialized_identifier . (identifier) @field) (static_final_declaration . (identifier) @field)]))
[(initialized_identifier . (identifier) @local (_) @value .) (static_final_declaration . (identifier) @local (_) @value .)]

[(function_signature (type_identifier) @result) (getter_signature (type_identifier) @result)]
[(constructor_signature . (identifier) @result) (factory_constructor_signature . (identifier) @result)
 (constant_constructor_signature (const_builtin) . (identifier) @result)]
(type_parameter (type_identifier) @generic (type_bound (type_identifier) @type)?)
(getter_signature) @mark.property
(declaration (function_signature)) @mark.abstract
(extension_declaration) @mark.extension

[(comment) (documentation_comment)] @comment
