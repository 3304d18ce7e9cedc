# How the Snakemake workflow catalog shows this workflow.
usage:
  mandatory-flags:
    desc: Install the spherekernels package beside Snakemake first; docs/reference/snakemake.md says how.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
