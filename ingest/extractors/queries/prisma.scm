(model_block . (identifier) @name) @definition.class
(enum_block . (identifier) @name) @definition.enum
; The list at the far end of a relation makes its model depend on nothing.
[(comment) (array_type)] @comment
