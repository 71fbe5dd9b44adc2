rule sweep:
    """Pool the imputations, shift them and solve for the tipping points."""
    input:
        session.made_by("validate", "impute"),
    output:
        directory(session.folder("sweep")),
    log:
        session.log("sweep"),
    params:
        step=session.command,
    priority: 1  # on the longest way to the report
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} sweep {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule select:
    """Fit the selection models."""
    input:
        session.made_by("validate"),
    output:
        directory(session.folder("select")),
    log:
        session.log("select"),
    params:
        step=session.command,
    priority: 1  # on the longest way to the report
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} select {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"
