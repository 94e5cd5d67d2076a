<?xml version="1.0" encoding="UTF-8"?>
<!-- The type list goes with the first payload and with every hundredth after it. -->
<serializer type="rstring firstName, rstring lastName, uint8 age" iterateTypeListCount="100"/>
