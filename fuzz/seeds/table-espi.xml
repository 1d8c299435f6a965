<feed>
<entry><link rel="self" href="P/1"/><content><UsagePoint><ServiceCategory><kind>0</kind></ServiceCategory></UsagePoint></content></entry>
<entry><link rel="self" href="L"/><content><LocalTimeParameters><dstEndRule>B40E2000</dstEndRule><dstOffset>3600</dstOffset><dstStartRule>360E2000</dstStartRule><tzOffset>-18000</tzOffset></LocalTimeParameters></content></entry>
<entry><link rel="self" href="P/1/M/1"/><link rel="related" href="T"/><content><MeterReading/></content></entry>
<entry><link rel="self" href="T"/><content><ReadingType><flowDirection>1</flowDirection><powerOfTenMultiplier>1</powerOfTenMultiplier><uom>72</uom></ReadingType></content></entry>
<entry><link rel="self" href="P/1/M/1/B/1"/><content><IntervalBlock><IntervalReading><timePeriod><duration>900</duration><start>1721001600</start></timePeriod><value>5</value></IntervalReading><IntervalReading><timePeriod><duration>900</duration><start>1721002500</start></timePeriod><value>9</value></IntervalReading><IntervalReading><timePeriod><duration>900</duration><start>1721003400</start></timePeriod><value>4</value></IntervalReading></IntervalBlock></content></entry>
</feed>
