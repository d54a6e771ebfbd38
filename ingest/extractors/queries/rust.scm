(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.struct
(union_item name: (_) @name) @definition.struct
(enum_item name: (_) @name) @definition.enum
(trait_item name: (_) @name) @definition.trait
(type_item name: (_) @name) @definition.type
(const_item name: (_) @name) @definition.constant
(static_item name: (_) @name) @definition.variable
(macro_definition name: (_) @name) @definition.macro
(mod_item name: (_) @name body: (_)) @definition.module
(impl_item
  type: [(type_identifier) @name
         (scoped_type_identifier name: (_) @name)
         (generic_type type: [(type_identifier) @name (scoped_type_identifier name: (_) @name)])
         (reference_type type: [(type_identifier) @name (generic_type type: (type_identifier) @name)])]) @scope
(attribute_item) @prefix

(use_declaration argument: (_) @module) @import
(extern_crate_declaration name: (_) @module alias: (_)? @alias) @import
(mod_item name: (_) @name !body) @import.mod
((attribute_item) . (mod_item name: (_) @name @import.inline body: (_)))

(call_expression function: [(identifier) (scoped_identifier) (field_expression) (generic_function)] @call)
(macro_invocation macro: (_) @call)
; A macro's arguments are bare tokens, in which a call is a name before a bracket.
(token_tree (identifier) @use . (token_tree))
(token_tree ["." "::"] . (identifier) @tail . (token_tree))
(token_tree (identifier) @use . "::" (#match? @use "^[A-Z]"))
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
[(type_identifier) (scoped_type_identifier) (scoped_identifier)] @use
(scoped_type_identifier name: (_) @qualified)
(token_tree ["." "::"] . (identifier) @qualified)

[(function_item) (function_signature_item) (closure_expression)] @function
[(block) (for_expression) (if_expression) (while_expression) (match_arm)] @block
(parameter pattern: (identifier) @local type: (_) @type)
(let_declaration pattern: (identifier) @local type: (_)? @type value: (_)? @value)
(let_declaration pattern: (tuple_pattern (identifier) @local) @among value: (_) @value)
(for_expression pattern: [(identifier) @local (tuple_pattern (identifier) @local) @among] value: (_) @iterable)
(closure_expression parameters: (_ (identifier) @local)) @callback
[(tuple_struct_pattern type: (_) (identifier) @local) (tuple_pattern (identifier) @local)
 (field_pattern name: (shorthand_field_identifier) @local) (ref_pattern (identifier) @local)]
([(let_condition pattern: (tuple_struct_pattern type: (_) @_some [(identifier) @local (_ (identifier) @local)]) value: (_) @wrapped)
  (let_declaration pattern: (tuple_struct_pattern type: (_) @_some [(identifier) @local (_ (identifier) @local)]) value: (_) @wrapped)]
  (#any-of? @_some "Some" "Ok"))
(match_expression
  value: (_) @wrapped
  body: (_ (match_arm pattern: (_ (tuple_struct_pattern type: (_) @_some [(identifier) @local (_ (identifier) @local)]))) @within)
  (#any-of? @_some "Some" "Ok"))
(field_declaration name: (_) @field type: (_) @type)
(struct_item body: (ordered_field_declaration_list . (visibility_modifier)? . type: (_) @type @field)) @unnamed
; A variant counts as a field that holds its first value.
(enum_variant name: (_) @field body: (ordered_field_declaration_list . type: (_) @type))
(tuple_struct_pattern type: (scoped_identifier) @value . [(identifier) @local (ref_pattern (identifier) @local)])
(struct_pattern
  type: [(type_identifier) @value (scoped_type_identifier path: (_) @value)]
  (field_pattern name: (shorthand_field_identifier) @local @key))
[(const_item name: (_) @local type: (_) @type) (static_item name: (_) @local type: (_) @type)]

[(function_item return_type: (_) @result) (function_signature_item return_type: (_) @result)]
(type_item type: (_) @alias_of)
(type_parameter name: (_) @generic bounds: (_)? @type)
(where_predicate left: (type_identifier) @bounded bounds: (_) @type)
(impl_item trait: (_) @type body: (_ (function_item name: (_) @implementation)))
(function_item (visibility_modifier) @mark.public (#eq? @mark.public "pub"))

[(line_comment) (block_comment)] @comment
(attribute) @annotation
