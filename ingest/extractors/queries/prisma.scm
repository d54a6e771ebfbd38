(model_block . (identifier) @name) @definition.class
(enum_block . (identifier) @name) @definition.enum
(comment) @comment
