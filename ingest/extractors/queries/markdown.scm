[(atx_heading) (setext_heading)] @heading
[(fenced_code_block) (minus_metadata) (plus_metadata)] @code
(link_reference_definition (link_destination) @link)
