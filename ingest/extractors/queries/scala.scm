(class_definition name: (_) @name) @definition.class
(object_definition name: (_) @name) @definition.object
(trait_definition name: (_) @name) @definition.trait
(enum_definition name: (_) @name) @definition.enum
(function_definition name: (_) @name) @definition.function
(function_declaration name: (_) @name) @definition.function
(type_definition name: (_) @name) @definition.type
(compilation_unit [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @definition.variable)
(package_clause name: (_) @name body: (_)? @body) @package @chained
(package_object name: (_) @name body: (_) @body) @package

[(import_declaration) (export_declaration)] @import @module

(call_expression function: [(identifier) @call (field_expression) @call (generic_function function: (_) @call)])
(infix_expression left: (_) @receiver operator: (identifier) @call)
(instance_expression . [(type_identifier) (stable_type_identifier) (generic_type)] @call)
(extends_clause type: (_) @base)
[(type_identifier) (stable_type_identifier) (field_expression)] @use
(stable_type_identifier (type_identifier) @qualified)
; A method without parameters is called by its bare name.
[(arguments (identifier) @use) (block (identifier) @use) (indented_block (identifier) @use)
 (function_definition body: (identifier) @use) (val_definition value: (identifier) @use) (infix_expression (identifier) @use)]
(annotation name: (_) @decorator)

[(function_definition) (function_declaration) (lambda_expression)] @function
[(block) (indented_block) (for_expression) (case_clause)] @block
(class_parameter name: (_) @field type: (_) @type)
(parameter name: (_) @local type: (_) @type)
(val_definition pattern: (identifier) @local type: (_)? @type value: (_) @value)
(var_definition pattern: (identifier) @local type: (_)? @type value: (_) @value)
(val_declaration name: (_) @field type: (_) @type)
(enumerator . (identifier) @local "<-" . (_) @iterable)
(typed_pattern pattern: (identifier) @local type: (_) @type)
[(case_class_pattern pattern: (identifier) @local) (tuple_pattern (identifier) @local)]
(binding name: (_) @local type: (_)? @type)
(lambda_expression parameters: (identifier) @local) @callback

[(function_definition return_type: (_) @result) (function_declaration return_type: (_) @result)]
(function_definition !return_type body: [(call_expression) @returned (instance_expression) @returned (block (_) @returned .)])
(type_definition type: (_) @alias_of)
(type_parameters name: (_) @generic . (upper_bound type: (_) @type)?)
[(function_definition !parameters) (function_declaration !parameters)] @mark.property
(function_definition (modifiers (access_modifier) @mark.private) (#eq? @mark.private "private"))
(function_declaration) @mark.abstract

[(comment) (block_comment)] @comment
