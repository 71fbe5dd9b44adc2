rule report:
    """Write the appendix, as HTML and PDF, and its manifest."""
    input:
        session.made_by("diagnose", "sweep", "select"),
        session.made_by("draw_diagnose", "draw_sweep", "draw_select"),
    output:
        directory(session.folder("report")),
    log:
        session.log("report"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} report {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule publish:
    """Put the finished folder in place, in one rename."""
    input:
        session.report_to_publish,
    output:
        pdf=session.output / "{analysis}" / "appendix.pdf",
        html=session.output / "{analysis}" / "appendix.html",
        manifest=session.output / "{analysis}" / "manifest.json",
    log:
        session.work / "{analysis}" / "publish.log",
    params:
        step=session.command,
    localrule: True
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} publish {wildcards.analysis:q} {output.pdf:q} {input:q} 2> {log:q}"
