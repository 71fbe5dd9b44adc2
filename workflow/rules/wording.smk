rule draw:
    """Draw half of the figures. The halves run side by side."""
    input:
        [NUMBERS / part for part in PARTS],
    output:
        directory(WORDING / "{half}"),
    log:
        WORDING / "{half}.log",
    params:
        job=session.command,
    priority: 4
    group:
        "analysis"
    resources:
        mem_mb=500,
        runtime=5,
    conda:
        "../environment.yaml"
    shell:
        "{params.job:q} draw {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule report:
    """Write the appendix in each format, and its manifest."""
    input:
        [WORDING / half for half in HALVES],
        [NUMBERS / part for part in PARTS],
    output:
        directory(WORDING / "appendix"),
    log:
        WORDING / "report.log",
    params:
        job=session.command,
    priority: 5
    group:
        "analysis"
    resources:
        mem_mb=1000,
        runtime=5,
    conda:
        "../environment.yaml"
    shell:
        "{params.job:q} report {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule publish:
    """Put the finished folder in place, in one rename."""
    input:
        session.report_to_publish,
    output:
        **{key: session.output / "{analysis}" / name for key, name in session.documents.items()},
        manifest=session.output / "{analysis}" / "manifest.json",
    log:
        session.work / "{analysis}" / "publish.log",
    params:
        job=session.command,
    priority: 6
    localrule: True
    conda:
        "../environment.yaml"
    shell:
        "{params.job:q} publish {wildcards.analysis:q} {output.manifest:q} {input:q} 2> {log:q}"
