<text format="cef" description="ArcSight Common Event Format."/>
