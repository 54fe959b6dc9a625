"""Every sentence that states a result. These modules word statistics, and compute none.

No label reaches a result's file, so a sentence names a model as the config does, in backticks.
`report.findings.labelled` puts the label there for a reader.
"""
