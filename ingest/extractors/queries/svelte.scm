(script_element (raw_text) @script)
(script_element (start_tag (attribute) @jsx) (#match? @jsx "^lang=.?[jt]sx"))
[(raw_text_expr) (raw_text_each) (raw_text_await)] @expression
[(start_tag (tag_name) @tag) (self_closing_tag (tag_name) @tag)]
