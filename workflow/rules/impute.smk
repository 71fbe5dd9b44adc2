rule impute:
    """Fit the imputation model. It sees no label, so rewording the report never repeats it."""
    input:
        session.made_by("validate_unlabelled"),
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
