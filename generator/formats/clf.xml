<text format="clf" description="Common and Combined Log Format, as Apache and nginx write them."/>
