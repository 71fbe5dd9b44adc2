rule diagnose:
    """Describe what is missing, test MCAR and fit the MMRM."""
    input:
        session.made_by("validate"),
    output:
        directory(session.folder("diagnose")),
    log:
        session.log("diagnose"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} diagnose {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"
