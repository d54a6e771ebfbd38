(frontmatter_js_block) @script
(script_element (raw_text) @script)
[(attribute_js_expr) (attribute_backtick_string)] @expression
(html_interpolation) @braces
[(start_tag (tag_name) @tag) (self_closing_tag (tag_name) @tag)]
