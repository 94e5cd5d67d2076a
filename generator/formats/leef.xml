<text format="leef" description="QRadar Log Event Extended Format, 1.0 and 2.0."/>
