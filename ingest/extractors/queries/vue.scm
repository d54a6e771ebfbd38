(script_element (raw_text) @script)
(script_element (start_tag (attribute) @jsx) (#match? @jsx "^lang=.?[jt]sx"))
(interpolation (raw_text) @expression)
((directive_attribute (quoted_attribute_value (attribute_value) @script)) @_directive (#match? @_directive "^(@|v-on:)"))
((directive_attribute (quoted_attribute_value (attribute_value) @expression)) @_directive
 (#not-match? @_directive "^(@|v-on:|#|v-slot)"))
[(start_tag (tag_name) @tag) (self_closing_tag (tag_name) @tag)]
