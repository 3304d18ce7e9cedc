# `snakemake --cores all` runs config/config.yaml. The workflow itself is in workflow/.


include: "workflow/Snakefile"


workflow.default_target = workflow.default_target or rules.all.rule.name
