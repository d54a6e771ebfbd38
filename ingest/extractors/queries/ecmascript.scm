; What JavaScript and TypeScript share.
(class_declaration name: (_) @name) @definition.class
(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @definition.method
(variable_declarator name: (identifier) @name value: (class)) @definition.class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(program
  [(lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable)
   (variable_declaration (variable_declarator name: (identifier) @name) @definition.variable)])
(export_statement declaration: (_ (variable_declarator name: (identifier) @name) @definition.variable))
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function) (function_expression)]
  (#eq? @_prototype "prototype")) @definition.method
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function) (function_expression) (class)]
  (#any-of? @_exports "exports" "module.exports")) @definition.function
(program
  (expression_statement
    (assignment_expression
      left: (member_expression object: (identifier) @owner property: (_) @name)
      right: [(arrow_function) (function_expression)]
      (#not-any-of? @owner "exports" "module")) @definition.function))
(assignment_expression
  left: (member_expression) @_exports
  right: [(function_expression name: (_) @name) (class name: (_) @name)]
  (#eq? @_exports "module.exports")) @definition.function
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (call_expression arguments: (arguments [(arrow_function) (function_expression) (identifier)]))
  (#any-of? @_exports "exports" "module.exports")) @definition.function
; A function in an object is a symbol where a top-level variable holds the object, or the module exports it.
(export_statement
  value: (object (pair key: (property_identifier) @name value: [(arrow_function) (function_expression) (call_expression arguments: (_ . [(arrow_function) (function_expression)] .))]) @definition.function))
(assignment_expression
  left: (member_expression) @_exports
  right: (object (pair key: (property_identifier) @name value: [(arrow_function) (function_expression) (call_expression arguments: (_ . [(arrow_function) (function_expression)] .))]) @definition.function)
  (#eq? @_exports "module.exports"))
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression) (call_expression arguments: (_ . [(arrow_function) (function_expression)] .))]) @definition.member
(decorator) @prefix

(import_statement . source: (string) @module) @import
(import_statement (import_clause (identifier) @alias) source: (string) @module) @import.default
(import_statement (import_clause (namespace_import (identifier) @alias)) source: (string) @module) @import
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias)))
  source: (string) @module) @import
(export_statement
  (export_clause (export_specifier name: (_) @name alias: (_)? @alias))
  source: (string) @module) @import.export
(export_statement (export_clause (export_specifier name: (_) @name alias: (_) @alias) @import.export) !source)
(export_statement (namespace_export (_) @alias) source: (string) @module) @import.export
(export_statement "*" source: (string) @module) @import.export_all
(export_statement "default" @import.export_default [value: (identifier) @name declaration: (_ name: (_) @name)])
(export_statement "default" @import.wrapped value: (call_expression arguments: (arguments . (identifier) @name)))
(assignment_expression
  left: (member_expression) @import.wrapped
  right: (call_expression arguments: (arguments . (identifier) @name))
  (#eq? @import.wrapped "module.exports"))
(assignment_expression
  left: (member_expression) @import.export_default
  right: [(identifier) @name (function_expression name: (_) @name) (class name: (_) @name)]
  (#eq? @import.export_default "module.exports"))
(assignment_expression
  left: (member_expression) @import.export_all
  right: (call_expression function: (identifier) @_require arguments: (arguments . (string) @module))
  (#eq? @import.export_all "module.exports")
  (#eq? @_require "require"))
(assignment_expression
  left: (member_expression) @_exports
  right: (object
    (spread_element
      (call_expression function: (identifier) @import.export_all arguments: (arguments . (string) @module))))
  (#eq? @_exports "module.exports")
  (#eq? @import.export_all "require"))
(assignment_expression
  left: (member_expression) @_exports
  right: (object
    (pair
      key: (property_identifier) @alias
      value: (call_expression function: (identifier) @import.export arguments: (arguments . (string) @module))))
  (#eq? @_exports "module.exports")
  (#eq? @import.export "require"))
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @alias)
  right: (call_expression function: (identifier) @import.export arguments: (arguments . (string) @module))
  (#any-of? @_exports "exports" "module.exports")
  (#eq? @import.export "require"))
(call_expression function: (import) arguments: (arguments . (string) @module)) @import
(call_expression
  function: (identifier) @import.require
  arguments: (arguments . (string) @module)
  (#eq? @import.require "require"))
(variable_declarator
  name: [(identifier) @alias
         (object_pattern
           [(shorthand_property_identifier_pattern) @name
            (pair_pattern key: (property_identifier) @name value: (identifier) @alias)])]
  value: (call_expression function: (identifier) @import.require arguments: (arguments . (string) @module))
  (#eq? @import.require "require"))

(call_expression function: [(identifier) (member_expression) (super)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)

[(function_declaration) (generator_function_declaration) (function_expression) (arrow_function) (method_definition)] @function
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block
(function_declaration name: (_) @local)
(variable_declarator name: (identifier) @local value: (_)? @value)
(variable_declarator
  name: (object_pattern
    [(shorthand_property_identifier_pattern) @local @key (pair_pattern key: (_) @key value: (identifier) @local)])
  value: (_) @value)
(variable_declarator name: (array_pattern (identifier) @local) @among value: (_) @value)
(shorthand_property_identifier_pattern) @local
[(pair_pattern value: (identifier) @local) (array_pattern (identifier) @local) (rest_pattern (identifier) @local)
 (assignment_pattern left: (identifier) @local) (catch_clause parameter: (identifier) @local)]
(for_in_statement left: (identifier) @local right: (_) @iterable)
(arrow_function parameter: (identifier) @local) @callback
(assignment_expression left: (member_expression object: (this) property: (_) @field) right: (_) @value)

[(return_statement (_) @returned) (arrow_function body: (expression) @returned)]
(export_statement declaration: [(_ name: (_) @mark.public) (_ (variable_declarator name: (_) @mark.public))])
(decorator [(identifier) @decorator (call_expression function: (_) @decorator)])

(comment) @comment
