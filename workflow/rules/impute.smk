rule impute:
    """Fit the imputation model."""
    input:
        session.made_by("validate"),
    output:
        directory(session.folder("impute")),
    log:
        session.log("impute"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} impute {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"
