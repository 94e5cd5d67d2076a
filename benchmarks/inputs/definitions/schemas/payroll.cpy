       01  PAY-SLIP.
           05  EMPLOYEE            PIC 9(7).
           05  FULL-NAME.
               10  SURNAME         PIC X(20).
               10  GIVEN-NAME      PIC X(12).
           05  GRADE               PIC X.
               88  HOURLY          VALUE 'H'.
               88  SALARIED        VALUE 'S'.
           05  PERIOD-END          PIC 9(8) COMP-3.
           05  GROSS               PIC S9(7)V99 COMP-3.
           05  TAX-RATE            COMP-1.
           05  HOURS               PIC 99V9 OCCURS 7.
           05  FILLER              PIC X(6).
           05  DEDUCTION-COUNT     PIC S9(4) COMP.
           05  DEDUCTION OCCURS 0 TO 8 DEPENDING ON DEDUCTION-COUNT.
               10  REASON          PIC X(4).
               10  AMOUNT          PIC S9(5)V99 COMP-3.
