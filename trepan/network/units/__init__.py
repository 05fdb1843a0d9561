"""Rules for each unit of a network, and the rule set that chains them.

`study.study_units` runs the rows through the network once. `layout.layout_of`,
`describing.rules_of_unit` and `chaining.chain_of` start from that study, and `charts` words them.
"""
