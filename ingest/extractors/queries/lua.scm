(function_declaration name: (method_index_expression table: (_) @owner method: (_) @name)) @definition.method
(function_declaration name: [(identifier) (dot_index_expression)] @name) @definition.function
(assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name)
  (expression_list . value: (function_definition))) @definition.function
(field name: (identifier) @name value: (function_definition)) @definition.function
; A table at the top is a module or a class, and so is what the usual ways to make a class give.
(chunk
  [(variable_declaration (assignment_statement (variable_list . (identifier) @name) (expression_list . (_) @_made)))
   (assignment_statement (variable_list . (identifier) @name) (expression_list . (_) @_made))] @definition.object
  (#match? @_made "^([{]|\\w+ or [{]|setmetatable|[cC]lass\\b|[\\w.]+[:.](extend|subclass)\\b)"))
(chunk
  (variable_declaration
    (_ (expression_list (table_constructor (field name: (identifier) @name value: (_) @_made) @definition.object))))
  (#eq? @_made "{}"))
(chunk (variable_declaration (assignment_statement (variable_list name: (identifier) @name))) @definition.variable)
(chunk
  (assignment_statement
    (variable_list . (dot_index_expression table: (identifier) field: (_) @_field) @name)) @definition.variable
  (#not-match? @_field "^__"))

(function_call name: (identifier) @import arguments: (_ . (string content: (_) @module) .) (#eq? @import "require"))
(assignment_statement
  (variable_list . (identifier) @alias)
  (expression_list
    . [(function_call name: (identifier) @import arguments: (_ . (string content: (_) @module) .))
       (dot_index_expression
         table: (function_call name: (identifier) @import arguments: (_ . (string content: (_) @module) .))
         field: (_) @name)])
  (#eq? @import "require"))
(chunk
  (return_statement
    (expression_list
      . [(identifier) @name
         (function_call arguments: (_ . (identifier) @name))
         (function_call name: (_ table: (identifier) @name))
         (table_constructor (field name: (identifier) @alias value: (identifier) @name))])) @import.export)

(function_call name: (_) @call)
(dot_index_expression) @use
(chunk
  (variable_declaration
    (assignment_statement
      (expression_list
        . [(function_call name: (method_index_expression table: (_) @base method: (_) @_how))
           (function_call name: (identifier) @_how arguments: (_ (table_constructor) . [(identifier) @base (table_constructor (field value: (identifier) @base))]))])))
  (#any-of? @_how "extend" "subclass" "setmetatable"))

[(function_declaration) (function_definition)] @function
[(block) (for_statement)] @block
(parameters (identifier) @local)
(for_generic_clause (variable_list (identifier) @local))
(variable_declaration (assignment_statement (variable_list (identifier) @local) @among (expression_list) @value))

(return_statement (expression_list . (_) @returned))
[(function_declaration "local" @mark.private) (chunk (variable_declaration "local" @mark.private))
 (field name: (identifier) @mark.private value: (function_definition))]

(comment) @comment
