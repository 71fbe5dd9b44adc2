"""Selection models: normal outcomes, and a probit for dropping out that may depend on the unseen one."""
