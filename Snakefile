# `snakemake --cores all` runs config/config.yaml. The workflow itself is in workflow/.


include: "workflow/Snakefile"


rule study:
    default_target: True
    input:
        rules.all.input,
