      * An order of a nursery's mail-order shop.
       01  PLANT-ORDER.
           05  ORDER-NO            PIC 9(6).
           05  TOTAL               PIC S9(5)V99 COMP-3.
           05  DELIVERY            PIC X.
               88  BY-POST         VALUE 'P'.
               88  COLLECTED       VALUE 'C'.
           05  TOWN                PIC X(12).
           05  COUNTER REDEFINES TOWN PIC 9(4) COMP.
           05  PLANT-COUNT         PIC 9(2) COMP.
           05  PLANTS OCCURS 0 TO 20 DEPENDING ON PLANT-COUNT.
               10  SPECIES         PIC X(10).
               10  POTS            PIC 9(3) COMP-3.
